"""Holding a whole run to limits.max_fits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..core.errors import UserError


@dataclass
class Budget:
    """The fits of one selection. Each of a run's selections gets an equal share of the limit."""

    passes: int = 1
    # The run's fits outside its selections, for tuning and evaluation.
    aside: int = 0
    spent: int = 0
    # How many of those were declared ahead and have not been met since.
    _declared: int = 0
    # What would make the running search shorter, as it told `foresee`.
    cure: str = ""
    # Puts the running selector's place in the config into the keys of a cure.
    placed: Callable[[str], str] = str
    # Whether evaluation.worth will add passes, once it is known how many features are selected.
    will_grow: bool = False

    def anew(self) -> "Budget":
        """A fresh budget for the run's next selection."""
        return Budget(self.passes, self.aside)

    def foresee(self, fits: int, most: int | None, cure: str) -> None:
        """Refuse if this many more would pass the limit."""
        total = self.aside + (self.spent + fits) * self.passes
        if most is not None and total > most:
            shown = f"{total:,}" if total < 10**30 else f"10^{int(math.log10(total))} or more"
            raise UserError(
                f"This run could take {shown} fits over all folds, above limits.max_fits = "
                f"{most:,}. {cure}, or raise limits.max_fits."
            )

    def declare(self, fits: int) -> None:
        """Count fits that may be made out of the runner's sight."""
        self.spent, self._declared = self.spent + fits, fits

    def spend(self, fits: int, most: int | None) -> None:
        """Count fits that are about to be made. No forecast can know a floating search's."""
        covered = min(fits, self._declared)
        if fits > covered:
            self.foresee(fits - covered, most, "Lower selector.k_features, search less widely")
        self.spent, self._declared = self.spent + fits - covered, self._declared - covered
