"""Has TensorFlow auto-cluster small graphs, in the Python that has it."""

import os
import tempfile
from pathlib import Path

FOLDER = tempfile.TemporaryDirectory()
os.environ["TF_DUMP_GRAPH_PREFIX"] = FOLDER.name
os.environ["TF_XLA_FLAGS"] = (
    "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_ops_to_cluster=FUSIBLE "
    "--tf_xla_clustering_debug --tf_xla_always_defer_compilation"
)


def clusters(nodes):
    """`nodes` are (op, operand numbers), and number -1 is the input. Gives each one's cluster."""
    # Imported late: TensorFlow reads its flags when it loads.
    import tensorflow.compat.v1 as tf
    from google.protobuf import text_format

    with tf.Graph().as_default():
        values = {-1: tf.placeholder(tf.float32, [2, 2])}
        for number, (op, operands) in enumerate(nodes):
            names = {"MatMul": "ab", "Identity": ["input"]}.get(op, "xy")
            inputs = {name: values[n] for name, n in zip(names, operands, strict=False)}
            values[number] = getattr(tf.raw_ops, op)(**inputs, name=f"n{number}")
        config = tf.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
        used = {n for _, operands in nodes for n in operands}
        with tf.Session(config=config) as session:
            ends = [values[n] for n in range(len(nodes)) if n not in used]
            session.run(ends, {values[-1]: [[1, 2], [3, 4]]})
    marks = {}
    for path in Path(FOLDER.name).iterdir():
        if path.name.startswith("mark_for_compilation") and "annotated" not in path.name:
            for node in text_format.Parse(path.read_text(), tf.GraphDef()).node:
                marks[node.name] = node.attr["_XlaCluster"].s.decode()
        path.unlink()
    return [marks[f"n{number}"] for number in range(len(nodes))]


if __name__ == "__main__":
    from batch import serve

    serve(clusters, (ValueError, KeyError))
