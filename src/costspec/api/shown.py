"""The `Costs` that users get. `costs/` lies below `render/`, so its own class cannot display itself."""

from costspec.costs.compiled import Costs


class ShownCosts(Costs):
    """What each decision costs for each truth. In a notebook it displays as `costspec.explain(costs)` does."""

    def _repr_html_(self) -> str:
        from costspec.api.explain import explain

        return explain(self)._repr_html_()
