"""What a classifier and its explanations show over many texts."""

from sentjax.analysis import faithfulness
from sentjax.analysis.comparison import compare
from sentjax.analysis.page import report
from sentjax.analysis.summaries import Summary, summarize

__all__ = ["Summary", "compare", "faithfulness", "report", "summarize"]
