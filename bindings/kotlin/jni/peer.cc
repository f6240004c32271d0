#include "jni/peer.h"

#include <thread>
#include <unordered_map>
#include <utility>

#include "jni/natives.h"

namespace lissom::jni {
namespace {

struct Table {
  std::mutex mutex;
  std::unordered_map<int64_t, std::shared_ptr<Peer>> peers;
  int64_t last_handle = 0;
};

// Never destroyed: by then there is no VM for the peers that were left open to call.
Table& OpenPeers() {
  static auto* const table = new Table;
  return *table;
}

thread_local int calls_into_java = 0;
// Frames may be given back under the lock of the object that borrowed them.
thread_local const Peer* releasing = nullptr;

Method kRun("java/lang/Runnable", "run", "()V");

LISSOM_NATIVE(close, Peer::Close);

}  // namespace

int64_t Peer::Adopt(std::shared_ptr<Peer> peer) {
  Table& table = OpenPeers();
  const std::lock_guard lock(table.mutex);
  table.peers.emplace(++table.last_handle, std::move(peer));
  return table.last_handle;
}

std::shared_ptr<Peer> Peer::FindAny(int64_t handle) {
  Table& table = OpenPeers();
  const std::lock_guard lock(table.mutex);
  const auto found = table.peers.find(handle);
  if (found == table.peers.end()) Fail(FailedPrecondition("the object has been closed"));
  if (found->second.get() == releasing)
    Fail(FailedPrecondition("onRelease cannot call the object that releases the frame"));
  return found->second;
}

void Peer::Close(int64_t handle) {
  std::shared_ptr<Peer> peer;
  {
    Table& table = OpenPeers();
    const std::lock_guard lock(table.mutex);
    auto entry = table.peers.extract(handle);
    if (entry.empty()) return;
    peer = std::move(entry.mapped());
  }
  peer->closed_ = true;
  if (calls_into_java > 0) {
    // Stopping would wait for this very call.
    std::thread([peer = std::move(peer)] { peer->Stop(); }).detach();
    return;
  }
  peer->Stop();
  peer->RethrowFromListener();
}

bool Peer::CallJava(const std::function<void()>& call) noexcept {
  JNIEnv& env = Env();
  // A frame may be given back while an exception is on its way out of a native method.
  jthrowable outer = env.ExceptionOccurred();
  env.ExceptionClear();
  ++calls_into_java;
  try {
    call();
  } catch (...) {
    PassToJava();
  }
  --calls_into_java;
  jthrowable own = env.ExceptionOccurred();
  env.ExceptionClear();
  if (const Object exception(own); exception) {
    const std::lock_guard lock(thrown_mutex_);
    if (thrown_ == nullptr) thrown_ = exception.Keep();
  }
  if (const Object exception(outer); exception) env.Throw(outer);
  return own == nullptr;
}

bool Peer::Notify(const std::function<void()>& call) noexcept { return closed_ || CallJava(call); }

void Peer::Release(const Global& runnable) noexcept {
  if (runnable == nullptr) return;
  const Peer* const outer = std::exchange(releasing, this);
  CallJava([&] { kRun.CallVoid(runnable.get()); });
  releasing = outer;
}

void Peer::RethrowFromListener() {
  // A listener that calls back must not be handed its own earlier exception.
  if (calls_into_java > 0) return;
  const std::lock_guard lock(thrown_mutex_);
  if (thrown_ == nullptr) return;
  Env().Throw(static_cast<jthrowable>(std::exchange(thrown_, nullptr).get()));
  throw JavaException();
}

}  // namespace lissom::jni
