# @package hydra
# Replaces Hydra's own file. The suffix keeps apart the runs that start in the same second.
run:
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${oc.env:FEATSWEEP_LAUNCH,0}
sweep:
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${oc.env:FEATSWEEP_LAUNCH,0}-sweep
  subdir: ${hydra.job.num}
