from afcs_store.synthesis.afcs.references import with_subjects


def test_an_opening_pronoun_is_read_as_the_subject_before_it():
    passage = ["It rained.", "In 1902, the Osk region was formed.", "It has a quay.", "It is cold."]
    assert with_subjects(passage) == [
        *passage[:2],
        "the Osk region has a quay.",
        "the Osk region is cold.",
    ]
