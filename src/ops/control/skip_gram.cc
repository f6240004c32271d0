// SKIP_GRAM: the n-grams of a sentence, in which a word may be followed by any of the next few.

#include <algorithm>

#include "lissom/base/string_tensor.h"
#include "ops/common/define.h"

namespace lissom::ops {
namespace {

constexpr std::string_view kWhitespace = " \t\n\v\f\r";

// As in LiteRT, a sentence that starts with whitespace loses its first word, unless that is all.
Status SplitWords(std::string_view sentence, Array<std::string_view>& words) {
  for (size_t begin = 0; begin < sentence.size();) {
    const size_t end =
        std::min(sentence.find_first_of(kWhitespace, std::max<size_t>(begin, 1)), sentence.size());
    if (end == sentence.size() || kWhitespace.find(sentence[begin]) == std::string_view::npos) {
      LISSOM_TRY(words.Append({sentence.data() + begin, end - begin}));
    }
    begin = end + 1;
  }
  return OkStatus();
}

struct SkipGram {
  static constexpr TypeSet kTypes = {DataType::kString};
  static constexpr int32_t kMaxGrams = 1 << 22;

  struct Params {
    int32_t length;
    int32_t max_skip;
    bool include_shorter;
    LISSOM_FIELDS(length, max_skip, include_shorter)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const auto& options = OptionsOf<schema::SkipGramOptions>(context.def());
    params = {options.ngram_size(), options.max_skip_size(), options.include_all_ngrams()};
    LISSOM_ENSURE(params.length > 0 && params.max_skip >= 0,
                  "n-gram size {} or skip size {} is out of range", params.length, params.max_skip);
    LISSOM_ENSURE(context.input(0).elements() > 0, "the input holds no sentence");
    return context.SetOutput(0, DataType::kString, {0});
  }

  // Calls `visit` with the word positions of each n-gram, after those of its longer forms.
  template <typename Visit>
  static Status ForEachGram(const Params& params, int32_t words, std::span<int32_t> gram,
                            const Visit& visit) {
    size_t size = 0;
    int32_t next = 0;  // The first word not yet tried after gram[size - 1].
    while (true) {
      const auto needed = static_cast<int32_t>(params.include_shorter ? 1 : gram.size() - size);
      if (size < gram.size() && needed <= words - next &&
          (size == 0 || next - gram[size - 1] - 1 <= params.max_skip)) {
        gram[size++] = next++;
        continue;
      }
      if (size == 0) return OkStatus();
      if (params.include_shorter || size == gram.size()) LISSOM_TRY(visit(gram.first(size)));
      next = gram[--size] + 1;
    }
  }

  static Status Run(const Params& params, RunContext& context) {
    OpServices& services = context.services();
    LISSOM_TRY(CheckStrings(context.input(0)));
    Array<std::string_view> words(services.allocator());
    LISSOM_TRY(SplitWords(StringAt(context.input(0), 0), words));
    const auto word_count = static_cast<int32_t>(words.size());
    // A sentence shorter than the n-gram size has none, not even shorter ones.
    Array<int32_t> gram(services.allocator());
    if (word_count >= params.length) LISSOM_TRY(gram.Resize(static_cast<size_t>(params.length)));

    int32_t count = 0;
    uint64_t characters = 0;
    LISSOM_TRY(ForEachGram(params, word_count, gram, [&](std::span<const int32_t> positions) {
      if (++count > kMaxGrams) {
        return ResourceExhausted("the sentence has more than the limit of {} n-grams", kMaxGrams);
      }
      for (const int32_t position : positions) characters += words[position].size();
      characters += positions.size() - 1;
      return Status(StringTensorBytes(count, characters).status());
    }));
    LISSOM_ASSIGN(const size_t bytes, StringTensorBytes(count, characters));
    LISSOM_TRY(services.AllocateOutput(0, {count}, bytes));
    StringWriter writer(context.output(0).data, count);
    return ForEachGram(params, word_count, gram, [&](std::span<const int32_t> positions) {
      writer.Add(words[positions.front()]);
      for (const int32_t position : positions.subspan(1)) {
        writer.Extend(" ");
        writer.Extend(words[position]);
      }
      return OkStatus();
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSkipGram, SkipGram);

}  // namespace lissom::ops
