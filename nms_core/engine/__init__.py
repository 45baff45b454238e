"""What every method runs on: sorting, the queue, the decision log and the pipeline."""
