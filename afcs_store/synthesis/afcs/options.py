"""The settings that only the `afcs` recipe has."""

from afcs_store.synthesis.options import FactOptions, Share


class AfcsOptions(FactOptions, frozen=True, kw_only=True):
    passage_threshold: Share = 0.98
    """The score that a wording, question or fluent passage needs, and with NLI a row's fact."""
    fluent_share: Share = 1.0
    """The share of long passages and planned tables that the model also tells in its own words."""
