"""Map fusion: several class maps as the inputs of one.

The paper's recipe is `method.PRESETS[PAPER]`. Its steps, by module here or under `core`:

- Products recoded to one legend: `codes`, with the tables in `legends/products`
- Each map's class, and the factors, as features: `features`
- The 64-32 network: `learn.networks`, with its sizes in `catalogue.learners`
- The plain vote and the agreement map: `jobs.fusion`

Beyond the paper: class shares around each place (`shares`), and each map's shift (`shifts`).
`setup` is what a saved model keeps of all this.
"""
