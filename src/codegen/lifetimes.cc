#include "codegen/lifetimes.h"

#include <algorithm>
#include <map>

namespace lissom::codegen {
namespace {

// For each step that opens a block, the one that closes it.
std::map<int32_t, int32_t> FindEnds(const std::vector<Step>& steps) {
  std::map<int32_t, int32_t> ends;
  std::vector<int32_t> open;
  for (int32_t index = 0; index < std::ssize(steps); ++index) {
    const Step::Kind kind = steps[index].kind;
    if (kind == Step::Kind::kOpenIf || kind == Step::Kind::kOpenLoop) open.push_back(index);
    if (kind != Step::Kind::kClose) continue;
    ends[open.back()] = index;
    open.pop_back();
  }
  return ends;
}

// Makes `buffer` another name for `state`, which leaves the copy between them with nothing to do.
void Merge(Program& program, Step& copy, BufferId buffer, BufferId state) {
  program.buffers[buffer].same_as = state;
  copy = {};
}

void Rename(Program& program) {
  const auto rename = [&](BufferId& id) {
    if (program.buffers[id].same_as != kNoBuffer) id = program.buffers[id].same_as;
  };
  for (Step& step : program.steps) {
    std::ranges::for_each(step.reads, rename);
    std::ranges::for_each(step.writes, rename);
    if (!step.rows) continue;
    rename(step.rows->input);
    rename(step.rows->output);
  }
}

// A copy of state is not needed if the state does not change while the copy is in use.
void DropCopiesFromState(Program& program) {
  const std::vector<Lifetime> lives = FindLifetimes(program);
  std::vector<int32_t> next_write(program.buffers.size(), INT32_MAX);
  const auto count = static_cast<int32_t>(program.steps.size());
  for (int32_t index = count - 1; index >= 0; --index) {
    Step& step = program.steps[index];
    for (const BufferId id : step.writes) next_write[id] = index;
    if (step.kind != Step::Kind::kCopy) continue;
    const BufferId from = step.reads[0];
    const BufferId to = step.writes[0];
    if (program.buffers[from].space == Space::kState &&
        program.buffers[to].space == Space::kArena && lives[to].writes == 1 &&
        lives[to].last < std::min(next_write[from], count)) {
      Merge(program, step, to, from);
    }
  }
  Rename(program);
}

// A value that is only copied to state, at once, can be computed there.
void DropCopiesToState(Program& program) {
  const std::vector<Lifetime> lives = FindLifetimes(program);
  for (int32_t index = 1; index < std::ssize(program.steps); ++index) {
    Step& step = program.steps[index];
    if (step.kind != Step::Kind::kCopy) continue;
    const BufferId from = step.reads[0];
    const BufferId to = step.writes[0];
    const Step& producer = program.steps[index - 1];
    if (program.buffers[to].space == Space::kState &&
        program.buffers[from].space == Space::kArena && lives[from].first == index - 1 &&
        lives[from].last == index && std::ranges::count(producer.reads, to) == 0) {
      Merge(program, step, from, to);
    }
  }
  Rename(program);
}

}  // namespace

std::vector<Lifetime> FindLifetimes(const Program& program) {
  std::vector<Lifetime> lives(program.buffers.size());
  const std::map<int32_t, int32_t> ends = FindEnds(program.steps);
  std::vector<int32_t> loops;  // Outermost first.
  const auto use = [&](BufferId id, int32_t step) -> Lifetime& {
    Lifetime& life = lives[id];
    life.first = std::min(life.first, step);
    // What a loop takes from outside is needed again in its next pass.
    const auto loop = std::ranges::upper_bound(loops, life.first);
    life.last = std::max(life.last, loop == loops.end() ? step : ends.at(*loop));
    return life;
  };
  for (const Port& input : program.inputs) ++use(input.buffer, -1).writes;
  const auto count = static_cast<int32_t>(program.steps.size());
  for (int32_t index = 0; index < count; ++index) {
    const Step& step = program.steps[index];
    if (step.kind == Step::Kind::kOpenLoop) loops.push_back(index);
    if (!loops.empty() && ends.at(loops.back()) == index) loops.pop_back();
    for (const BufferId id : step.reads) ++use(id, index).reads;
    for (const BufferId id : step.writes) ++use(id, index).writes;
  }
  for (const Port& output : program.outputs) ++use(output.buffer, count).reads;
  return lives;
}

void DropCopies(Program& program) {
  DropCopiesFromState(program);
  DropCopiesToState(program);
  std::erase_if(program.steps, [](const Step& step) { return step.name.empty(); });
}

}  // namespace lissom::codegen
