"""What-if: recorded calls, judged again under a draft."""

from toolhub.core.replay.report import Replay

__all__ = ["Replay"]
