# NS-IF's own recipe for semantic understanding: all of RoBERTa-base, tuned on ALFRED alone.
#   ros-blocks train understanding --config config/nsif_roberta.yaml --out roberta
#   ros-blocks evaluate alfred --models roberta
# It learns none of the block language, so it is for comparison and not for a robot.
format: 1

language_base: FacebookAI/roberta-base
training:
  adapter_rank: 0
  alfred_only: true
  learning_rate: 5e-5
  epochs: 5
  batch_size: 32
  warm_up: 0.1
