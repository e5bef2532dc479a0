"""A fine optical image and a coarse thermal one, classified together in two levels.

The paper's recipe is `method.PRESETS[PAPER]`. Its steps, by module here or under `core`:

- Both images on one coarse grid: `coarse`, with the thermal image's shift from `registration`
- The strategies and their features: `members`, with `features.glcm`, `profiles` and `wavelets`
- Level 1, a classifier for each member: `ensemble`; the three fusion rules: `objects.combining`
- Level 2, region merging: `objects.merging`; the vote in each object: `levels` and `voting`
- The ladder of lesser steps: `method`; whether the thermal image helped: `verdict`

`setup` is what a saved model keeps of all this.
"""
