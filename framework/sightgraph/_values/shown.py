"""What makes a value show as a picture in a notebook."""


class Shown:
    __slots__ = ()

    def _repr_html_(self) -> str:
        from .._previews.notebook import shown

        return shown(self)
