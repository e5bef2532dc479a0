"""Several class maps as the inputs of one."""
