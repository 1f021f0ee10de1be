"""WRAP (Maini et al. 2024): each excerpt rephrased in four styles."""

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.baselines.styles import ChosenStyles, Style, as_prose, in_styles
from afcs_store.synthesis.records import Format, question_and_answer
from afcs_store.synthesis.session import Answer


async def _conversation(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    """A conversation with other labels for its turns is kept as it is."""
    if turns := [question_and_answer(*pair) for pair in cleanup.pairs(answer).items()]:
        return [cleanup.drafted(format, "\n".join(turns), answer, attempt)]
    return await as_prose(format, answer, attempt)


_PARAPHRASE = Style("rewrite", 300, 800, {"temperature": 0.7, "top_p": 0.9})

STYLES = {
    "wrap_easy": _PARAPHRASE,
    "wrap_medium": _PARAPHRASE,
    "wrap_hard": _PARAPHRASE,
    "wrap_qa": _PARAPHRASE._replace(format="qa", read=_conversation),
}
RECIPE = in_styles(STYLES, ChosenStyles())
