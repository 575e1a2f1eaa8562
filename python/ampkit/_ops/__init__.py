"""The ops that `Tensor` takes as its methods. They name it in annotations only."""
