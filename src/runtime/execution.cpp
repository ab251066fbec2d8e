#include "runtime/execution.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/control.h"

namespace ocellus {
namespace {

void assign(Tensor& target, const Tensor& source) {
  if (target.dtype() != source.dtype() || target.shape() != source.shape()) {
    target = source.clone();
  } else {
    std::copy_n(source.data(), source.byteSize(), target.data());
  }
}

}  // namespace

Execution::Execution(const std::shared_ptr<Stage>& first, Planner& planner, uint64_t number)
    : planner_(planner), number_(number) {
  start(first);
}

void Execution::start(const std::shared_ptr<Stage>& stage) {
  if (stage->run != number_ && planner_.sink) {
    const Stage* last = visited_.empty() ? nullptr : visited_.back().get();
    stage->subgraph = static_cast<uint32_t>(visited_.size());
    stage->firstIndex = last ? last->firstIndex + static_cast<uint32_t>(last->placed.plan.steps.size()) : 0;
    visited_.push_back(stage);
  }
  stage->run = number_;
  stage_ = stage.get();
  run_.emplace(stage->placed.plan, stage->subgraph, stage->firstIndex);
}

void Execution::enter(Procedure& procedure, std::span<const Tensor> arguments) {
  start(procedure.stageFor(arguments, planner_));
  for (size_t i = procedure.awaited(); i < arguments.size(); ++i) assign(stage_->placed.plan.inputs[i], arguments[i]);
}

Progress Execution::advance(const Deadline& deadline) {
  do {
    const Progress progress = run_.value().advance(deadline, planner_.sink);
    if (progress != Progress::Done) return progress;
    if (stage_->loop) {
      openLoop();
    } else if (stage_->rest) {
      enter(*stage_->rest, stage_->awaited);
    } else if (!loops_.empty()) {
      finishIteration();
    } else {
      return Progress::Done;
    }
  } while (!deadline.hasPassed());
  return Progress::Yielded;
}

void Execution::openLoop() {
  const StageLoop& loop = stage_->loop.value();
  require(loop.inputs[0].count() == 1, loop.description, ": the number of iterations is ", loop.inputs[0]);
  OpenLoop& open = loops_.emplace_back(OpenLoop{stage_, {Tensor::scalar(DType::Int64, 0)}});
  for (const Tensor& carried : std::span(loop.inputs).subspan(ops::kFirstCarried)) {
    open.arguments.push_back(carried.clone());
  }
  open.scans.resize(loop.resultTypes.size() + 1 - open.arguments.size());
  continueLoop(ops::holds(loop.inputs[1]));
}

void Execution::finishIteration() {
  OpenLoop& open = loops_.back();
  const std::vector<Tensor>& outputs = results();
  const int64_t number = open.arguments[0].integer(0);
  open.arguments[0].store(0, {.integer = number + 1});
  for (size_t i = 1; i < open.arguments.size(); ++i) assign(open.arguments[i], outputs[i]);
  for (size_t i = 0; i < open.scans.size(); ++i) {
    const Tensor& slice = outputs[open.arguments.size() + i];
    Scan& scan = open.scans[i];
    if (number == 0) scan.sliceType = slice.borrowing(nullptr);
    require(slice.dtype() == scan.sliceType.dtype() && slice.shape() == scan.sliceType.shape(),
            open.stage->loop.value().description, ": cannot stack ", scan.sliceType, " and ", slice);
    toSize(static_cast<int64_t>(scan.bytes.size()) + static_cast<int64_t>(slice.byteSize()));
    scan.bytes.insert(scan.bytes.end(), slice.data(), slice.data() + slice.byteSize());
  }
  continueLoop(ops::holds(outputs[0]));
}

void Execution::continueLoop(bool goesOn) {
  OpenLoop& open = loops_.back();
  Stage& stage = *open.stage;
  StageLoop& loop = stage.loop.value();
  const int64_t done = open.arguments[0].integer(0);
  if (goesOn && done < loop.inputs[0].integer(0)) return enter(loop.body, open.arguments);

  std::vector<Tensor> arguments = stage.awaited;
  arguments.insert(arguments.end(), open.arguments.begin() + 1, open.arguments.end());
  for (const Scan& scan : open.scans) {
    Shape shape{done};
    shape.append(scan.sliceType.shape());
    arguments.push_back(done == 0 ? ops::emptyScan(loop.resultTypes[arguments.size() - stage.awaited.size()])
                                  : Tensor::copyOf(scan.sliceType.dtype(), shape, scan.bytes));
  }
  loops_.pop_back();
  enter(stage.rest.value(), arguments);
}

}  // namespace ocellus
