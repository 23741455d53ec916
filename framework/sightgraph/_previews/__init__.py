"""How a value looks, as HTML. The report and notebooks both show these views."""
