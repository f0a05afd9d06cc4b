"""A module with regions and blocks, and random edits of every kind to it."""

from irstep.ir import F32, Op, tensor
from irstep.ir.attributes import IntAttr
from irstep.ir.core import Block, Region, defined_values
from irstep.ir.edits import Place

TEXT = """
func.func @main(%a: tensor<4xf32>, %p: i1) -> tensor<4xf32> {
  %0 = "tf.Neg"(%a) {device = ""} : (tensor<4xf32>) -> tensor<4xf32> loc("net/neg")
  %1:2 = "test.pair"(%0, %a) : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  %2 = scf.if %p -> (tensor<4xf32>) {
    %3 = arith.addf %0, %1#1 : tensor<4xf32>
    scf.yield %3 : tensor<4xf32>
  } else {
    scf.yield %a : tensor<4xf32>
  }
  %4 = toy.scale %2 by 2 : tensor<4xf32> -> tensor<4xf32>
  cf.cond_br %p, ^left(%4 : tensor<4xf32>), ^right
^left(%v: tensor<4xf32>):
  %9 = "tf.Abs"(%v) : (tensor<4xf32>) -> tensor<4xf32>
  return %v : tensor<4xf32>
^right:
  return %1#0 : tensor<4xf32>
}
"""


class RandomEdits:
    """They keep the module printable, but not valid."""

    def __init__(self, editor, chance):
        self.editor, self.pick, self.chance = editor, chance.choice, chance
        self.function = editor.module.function()
        self.ops = list(self.function.walk())[1:]
        self.values = list(defined_values(self.function))
        self.regions = [region for op in self.function.walk() for region in op.regions]
        self.blocks = [block for region in self.regions for block in region.blocks]

    def make(self):
        self.pick([value for name, value in vars(RandomEdits).items() if name[:5] == "edit_"])(self)

    def _place(self, outside=None):
        inner = set(outside.walk()) if outside else ()
        block = self.pick([block for block in self.blocks if block.parent not in inner])
        return Place(block, self.pick([*block, None]))

    def _op(self, regions=()):
        types = [tensor([4], F32)] * self.chance.randrange(3)
        name = "test.holder" if regions else "test.new"
        return Op(name, self.chance.choices(self.values, k=2), types, regions=regions)

    def _block(self):
        block = Block([F32])
        block.append(self._op())
        return block

    def _is_unused(self, ops, arguments=()):
        inside = {inner for op in ops for inner in op.walk()}
        values = [*arguments, *(value for op in ops for value in defined_values(op))]
        return all(inside.issuperset(value.users) for value in values)

    def edit_insert(self):
        self.editor.insert(self._op(), self._place())

    def edit_insert_with_region(self):
        made = self._op([Region([self._block()])])
        self.editor.set_operands(made.body.first, [self.pick(self.values)])
        self.editor.insert(made, self._place())

    def edit_erase(self):
        unused = [op for op in self.ops if not op.successors and self._is_unused([op])]
        if len(unused) > 3:
            self.editor.erase(self.pick(unused))

    def edit_move(self):
        op = self.pick(self.ops)
        self.editor.move(op, self._place(outside=op))

    def edit_operands(self):
        op = self.pick(self.ops)
        self.editor.set_operands(op, [self.pick(self.values) for _ in op.operands])

    def edit_uses(self):
        self.editor.replace_uses(self.pick(self.values), self.pick(self.values))

    def edit_successors(self):
        op = self.pick([op for op in self.ops if op.successors] or self.ops)
        self.editor.set_successors(op, reversed(op.successors))

    def edit_attribute(self):
        value = self.pick([None, IntAttr(self.chance.randrange(9))])
        self.editor.set_attribute(self.pick(self.ops), self.pick(["device", "mark"]), value)

    def edit_type(self):
        self.editor.set_type(self.pick(self.values), tensor([self.pick([None, 2, 4])], F32))

    def edit_name(self):
        op = self.pick(self.ops)
        self.editor.rename(op, op.results)

    def edit_insert_block(self):
        region = self.pick(self.regions)
        self.editor.insert_block(self._block(), region, self.chance.randint(1, len(region.blocks)))

    def edit_erase_block(self):
        later = [block for region in self.regions for block in region.blocks[1:] if not block.label]
        unused = [b for b in later if not any(op.successors for op in b)]
        unused = [block for block in unused if self._is_unused(block, block.arguments)]
        if unused:
            self.editor.erase_block(self.pick(unused))

    def edit_move_block(self):
        region = self.function.regions[0]
        index = self.chance.randrange(1, len(region.blocks))
        self.editor.move_block(self.pick(region.blocks[1:]), region, index)

    def edit_insert_argument(self):
        block = self.pick(self.blocks)
        self.editor.insert_argument(block, self.chance.randint(0, len(block.arguments)), F32)

    def edit_arguments(self):
        block = self.pick(self.blocks)
        self.editor.set_arguments(block, [v for v in reversed(block.arguments) if v.user_count])
