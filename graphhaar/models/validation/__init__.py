"""An honest score for any model, beside plain baselines, and a test of its labels."""

from graphhaar.models.validation.result import Validation
from graphhaar.models.validation.run import validate

__all__ = ["Validation", "validate"]
