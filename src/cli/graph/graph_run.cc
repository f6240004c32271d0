#include "cli/graph/graph_run.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <mutex>
#include <utility>

#include "cli/console.h"
#include "cli/graph/packets.h"
#include "lissom/calculators/inference.h"
#include "media/files.h"
#include "media/interrupt.h"
#include "media/output_file.h"
#include "media/reader.h"
#include "media/writer.h"

namespace lissom::cli {
namespace {

using media::OutputFile;

constexpr std::chrono::milliseconds kInterruptCheck(50);

struct Binding {
  std::string name;
  std::string value;
};

Result<Binding> Split(const std::string& argument, const char* form) {
  const size_t equals = argument.find('=');
  LISSOM_ENSURE(equals != std::string::npos && equals != 0, "write {}, not {}", form, argument);
  return Binding{argument.substr(0, equals), argument.substr(equals + 1)};
}

Status CheckListed(const std::string& name, const std::vector<std::string>& names,
                   const char* noun) {
  std::string list;
  for (const std::string& each : names) AddToList(list, each);
  LISSOM_ENSURE(std::ranges::count(names, name) != 0, "the graph has no {} named {}; it has: {}",
                noun, name, list.empty() ? "none" : list.c_str());
  return OkStatus();
}

struct Feed {
  std::string stream;
  TypeList types;
  std::unique_ptr<media::Reader> reader;
  std::optional<media::Frame> next;  // Read but not yet added.
  bool ended = false;
};

class GraphRun {
 public:
  GraphRun(CalculatorGraph& graph, const GraphArguments& arguments)
      : graph_(graph), arguments_(arguments) {}

  Status Run() {
    media::CatchInterrupts();
    LISSOM_ASSIGN(const PacketMap side_packets, ReadSidePackets());
    LISSOM_TRY(OpenInputs());
    LISSOM_TRY(OpenOutputs());
    if (arguments_.threads) graph_.SetNumThreads(*arguments_.threads);
    auto inference = std::make_shared<calculators::InferenceSettings>();
    inference->precision = arguments_.precision;
    LISSOM_TRY(FromGraph(graph_.SetServiceObject(calculators::kInferenceService, inference)));
    graph_.SetWarningHandler([](const std::string& warning) { Report(warning); });

    LISSOM_TRY(FromGraph(graph_.StartRun(side_packets)));
    const Status status = FeedAll();
    if (!status.ok()) graph_.Cancel();
    // The observers use this object until the run is over, whichever way it ends.
    const absl::Status ending = WaitUntilDone();
    LISSOM_TRY(output_error_);
    LISSOM_TRY(status.ok() ? FromGraph(ending) : status);
    if (!feeds_.empty() && !has_fed_) return Cancelled("interrupted; nothing was written");
    LISSOM_TRY(Finish());
    if (media::InterruptSignal() == 0 || live_) return OkStatus();
    return Cancelled("interrupted; the outputs hold what was done so far");
  }

 private:
  static Result<TypeList> Checked(absl::StatusOr<TypeList> types) {
    LISSOM_TRY(FromGraph(types.status()));
    return *std::move(types);
  }

  Result<PacketMap> ReadSidePackets() const {
    PacketMap packets;
    for (const std::string& argument : arguments_.side_packets) {
      LISSOM_ASSIGN(const Binding binding, Split(argument, "--side-packet NAME=VALUE"));
      LISSOM_TRY(CheckListed(binding.name, graph_.InputSidePacketNames(), "input side packet"));
      LISSOM_ASSIGN(const TypeList types, Checked(graph_.SidePacketTypes(binding.name)));
      const Result<Packet> packet = ParsePacket(binding.value, types);
      LISSOM_TRY(packet.status().WithContext("side packet {}", binding.name));
      packets[binding.name] = *packet;
    }
    return packets;
  }

  Status OpenInputs() {
    std::vector<std::string> unfed = graph_.InputStreamNames();
    for (const std::string& argument : arguments_.inputs) {
      LISSOM_ASSIGN(const Binding binding, Split(argument, "--input STREAM=FILE"));
      LISSOM_TRY(CheckListed(binding.name, graph_.InputStreamNames(), "input stream"));
      LISSOM_ENSURE(std::erase(unfed, binding.name) != 0, "{} is fed twice", binding.name);
      Feed& feed = feeds_.emplace_back(Feed{binding.name});
      LISSOM_ASSIGN(feed.types, Checked(graph_.StreamTypes(binding.name)));
      LISSOM_ASSIGN(feed.reader, media::Reader::Open(binding.value));
      live_ |= feed.reader->kind() == media::MediaKind::kCamera;
      guard_.AddInput(binding.value);
    }
    LISSOM_ENSURE(!feeds_.empty() || unfed.empty(), "the graph needs --input {}=FILE", unfed[0]);
    for (const std::string& stream : unfed) Report("no --input for " + stream + "; it stays empty");
    unfed_ = std::move(unfed);
    return OkStatus();
  }

  Status OpenOutputs() {
    guard_.AddInput(arguments_.config);
    OutputFile* printed = nullptr;
    if (!arguments_.prints.empty()) {
      LISSOM_ASSIGN(printed, OpenFile(std::string(media::kStandardStream)));
      if (printed->is_terminal()) progress_.Disable();
    }
    for (const std::string& stream : arguments_.prints) LISSOM_TRY(WriteJson(stream, *printed));
    for (const std::string& argument : arguments_.outputs) {
      LISSOM_ASSIGN(const Binding binding, Split(argument, "--output STREAM=FILE"));
      LISSOM_ASSIGN(OutputFile * file, OpenFile(binding.value));
      const std::string extension = media::Extension(binding.value);
      const bool is_json = extension == ".json" || extension == ".jsonl";
      LISSOM_TRY(is_json ? WriteJson(binding.name, *file) : WriteImages(binding.name, *file));
    }
    if (arguments_.trace) {
      LISSOM_ASSIGN(trace_, OpenFile(*arguments_.trace));
    }
    if (files_.empty() && !arguments_.profile) Report("add --print or --output to see any results");
    return OkStatus();
  }

  Result<OutputFile*> OpenFile(const std::string& path) {
    LISSOM_ASSIGN(auto file, guard_.Open(path));
    return files_.emplace_back(std::move(file)).get();
  }

  // Calls of all the handlers are serialised.
  Status Observe(const std::string& stream, std::function<Status(const Packet&)> handle) {
    const auto observer = [this, stream, handle = std::move(handle)](const Packet& packet) {
      const std::lock_guard lock(output_mutex_);
      if (output_error_.ok()) output_error_ = handle(packet).WithContext("stream {}", stream);
      return output_error_.ok() ? absl::OkStatus() : absl::UnknownError(output_error_.c_str());
    };
    return FromGraph(graph_.ObserveOutputStream(stream, observer));
  }

  Status WriteJson(const std::string& stream, OutputFile& file) {
    return Observe(stream, [stream, &file](const Packet& packet) -> Status {
      LISSOM_ASSIGN(const std::string line, PacketJsonLine(stream, packet));
      return file.Write(line);
    });
  }

  Status WriteImages(const std::string& stream, OutputFile& file) {
    const media::Reader* source = feeds_.empty() ? nullptr : feeds_[0].reader.get();
    LISSOM_ASSIGN(auto writer, media::Writer::Open(file, source));
    if (!writer->note().empty()) Report(writer->note());
    return Observe(
        stream,
        [&sink = *writers_.emplace_back(std::move(writer))](const Packet& packet) -> Status {
          LISSOM_ASSIGN(media::Frame frame, ToFrame(packet));
          return sink.Write(std::move(frame));
        });
  }

  // Reads each feed's next frame, and returns the earliest of their times.
  Result<std::optional<int64_t>> ReadAhead() {
    std::optional<int64_t> earliest;
    for (Feed& feed : feeds_) {
      if (!feed.next && !feed.ended) {
        LISSOM_ASSIGN(feed.next, feed.reader->Next());
        feed.ended = !feed.next;
        // Nodes that join the feeds need to know that this one has nothing earlier.
        if (feeds_.size() > 1) {
          LISSOM_TRY(FromGraph(feed.ended ? graph_.CloseInputStream(feed.stream)
                                          : graph_.SetInputStreamTimestampBound(
                                                feed.stream, Timestamp(feed.next->timestamp_us))));
        }
      }
      if (!feed.next) continue;
      earliest = std::min(earliest.value_or(feed.next->timestamp_us), feed.next->timestamp_us);
    }
    return earliest;
  }

  Status FeedAll() {
    for (const std::string& stream : unfed_) LISSOM_TRY(FromGraph(graph_.CloseInputStream(stream)));
    while (true) {
      LISSOM_ASSIGN(const std::optional<int64_t> time_us, ReadAhead());
      // A flow limiter drops what arrives while the graph is busy. For files, nothing does.
      if (!live_) LISSOM_TRY(WaitUntilIdle());
      if (!time_us) return FromGraph(graph_.CloseAllInputStreams());
      for (Feed& feed : feeds_) {
        if (!feed.next || feed.next->timestamp_us != *time_us) continue;
        const media::Frame frame = *std::exchange(feed.next, std::nullopt);
        const Result<Packet> packet = ToPacket(frame, feed.types);
        LISSOM_TRY(packet.status().WithContext("stream {}", feed.stream));
        LISSOM_TRY(FromGraph(graph_.AddPacketToInputStream(feed.stream, *packet)));
        has_fed_ = true;
        if (&feed == feeds_.data()) progress_.Advance(feed.reader->FractionAt(frame));
      }
    }
  }

  Status WaitUntilIdle() {
    while (media::InterruptSignal() == 0) {
      const absl::Status status = graph_.WaitUntilIdle(kInterruptCheck);
      if (!absl::IsDeadlineExceeded(status) || graph_.HasError()) return FromGraph(status);
    }
    return OkStatus();
  }

  absl::Status WaitUntilDone() {
    while (media::InterruptSignal() == 0 && !graph_.HasError()) {
      absl::Status status = graph_.WaitUntilDone(kInterruptCheck);
      if (!absl::IsDeadlineExceeded(status)) return status;
    }
    graph_.CloseAllPacketSources().IgnoreError();  // It fails only as the run has.
    return graph_.WaitUntilDone();
  }

  Status Finish() {
    Progress::Clear();
    if (arguments_.profile) std::fputs(graph_.profiler()->Report().c_str(), stderr);
    for (const StreamStats& stats : graph_.profiler()->GetStreamStats()) {
      if (stats.dropped == 0 || std::ranges::count(feeds_, stats.stream, &Feed::stream) == 0) {
        continue;
      }
      Report(Format("{} dropped {} of {} from {}", stats.consumer, stats.dropped,
                    Count(stats.packets, "frame"), stats.stream));
    }

    for (const auto& writer : writers_) LISSOM_TRY(writer->Finish());
    if (trace_ != nullptr) {
      const absl::StatusOr<std::string> trace = graph_.profiler()->TraceJson();
      LISSOM_TRY(FromGraph(trace.status()));
      LISSOM_TRY(trace_->Write(*trace));
    }
    // Which models the graph reads is known only now.
    for (const std::string& path : graph_.FilesRead()) guard_.AddInput(path);
    for (const auto& file : files_) LISSOM_TRY(guard_.CheckNotInput(file->path()));
    return OutputFile::Commit(files_);
  }

  CalculatorGraph& graph_;
  const GraphArguments& arguments_;
  std::vector<Feed> feeds_;
  std::vector<std::string> unfed_;
  bool live_ = false;  // Some feed is a camera.
  bool has_fed_ = false;
  Progress progress_;

  media::OutputGuard guard_;
  std::vector<std::unique_ptr<OutputFile>> files_;
  std::vector<std::unique_ptr<media::Writer>> writers_;
  OutputFile* trace_ = nullptr;
  std::mutex output_mutex_;
  Status output_error_;
};

}  // namespace

Status RunGraph(CalculatorGraph& graph, const GraphArguments& arguments) {
  return GraphRun(graph, arguments).Run();
}

}  // namespace lissom::cli
