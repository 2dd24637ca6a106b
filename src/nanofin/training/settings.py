"""The parameters of the forward and inverse networks. Reading them needs no TensorFlow."""

from typing import Annotated

from pydantic import BaseModel, Field

Count = Annotated[int, Field(ge=1)]
Width = Annotated[int, Field(ge=1, le=4096)]

PAPER_FORWARD_EPOCHS = 500
PAPER_INVERSE_EPOCHS = 1000


class Schedule(BaseModel, extra="forbid", frozen=True):
    """How long and how fast Nadam runs."""

    epochs: Count
    steps_per_epoch: Count | None  # None: one pass over the rows
    batch_size: Count
    learning_rate: float = Field(gt=0, lt=1)
    cosine_decay: bool

    def is_the_papers(self, epochs: int) -> bool:
        """Whether this is the paper's own schedule, for a network that it trains for `epochs`."""
        steps = (self.epochs, self.steps_per_epoch, self.batch_size)
        return steps == (epochs, None, 32) and self.learning_rate == 1e-3 and not self.cosine_decay


class PaperForward(Schedule, frozen=True):
    """The paper's amplitude and phase networks."""

    widths: tuple[Width, ...] = Field(min_length=1)
    l2: float = Field(ge=0)


class PaperInverse(Schedule, frozen=True):
    """The paper's two inverse networks."""

    widths: tuple[Width, ...] = Field(min_length=1)
    joined_width: Width


class TandemInverse(Schedule, frozen=True):
    """Our inverse network. `epochs` run through the forward model, after `warm_up_epochs`."""

    widths: tuple[Width, ...] = Field(min_length=1)
    proposals: int = Field(ge=1, le=256)
    targets: Count
    warm_up_epochs: Count
