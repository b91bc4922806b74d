"""What a user may do. Whoever has been given no role is an administrator."""

from typing import Literal

Role = Literal["trainee", "reader", "administrator"]
