"""TensorFlow ops to mhlo, as `xla-legalize-tf` lowers them."""
