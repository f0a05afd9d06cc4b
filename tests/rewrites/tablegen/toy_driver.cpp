// Runs MLIR's greedy driver on each function, with the rules whose names start as its name does.
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include "dialect-decls.inc"
#include "dialect-defs.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"
#include "rewriters.inc"

void toy::Toy::initialize() {
  addOperations<
#define GET_OP_LIST
#include "op-defs.inc"
      >();
}

mlir::OpFoldResult toy::KOp::fold(FoldAdaptor) { return getValue(); }

int main(int, char **arguments) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<toy::Toy, mlir::func::FuncDialect>();
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(arguments[1], &context);
  if (!module) return 1;
  mlir::GreedyRewriteConfig config;
  config.setUseTopDownTraversal(llvm::StringRef(arguments[2]) == "top-down");
  for (auto function : module->getOps<mlir::func::FuncOp>()) {
    std::string prefix = function.getName().split('_').first.str() + "_";
    mlir::RewritePatternSet patterns(&context);
    populateWithGenerated(patterns);
    llvm::erase_if(patterns.getNativePatterns(),
                   [&](auto &pattern) { return !pattern->getDebugName().starts_with(prefix); });
    if (mlir::failed(mlir::applyPatternsGreedily(function, std::move(patterns), config))) return 2;
  }
  module->print(llvm::outs());
}
