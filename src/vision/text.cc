#include "lissom/vision/text.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lissom::vision {
namespace {

// A glyph is strokes separated by spaces. A stroke is points, each an x digit and a y digit, on a
// grid whose y axis points up.
constexpr int kGlyphWidth = 4;
constexpr int kAdvance = 6;
constexpr int kBaseline = 2;
constexpr int kCapitalHeight = 6;
// Narrows the grid, whose cells would otherwise be square.
constexpr float kCellAspect = 0.85F;

constexpr const char* kGlyphs[] = {
    "",                                  // space
    "2824 2222",                         // !
    "1816 3836",                         // "
    "1812 3832 0646 0444",               // #
    "4717061535443303 2822",             // $
    "0248 0818170708 3343423233",        // %
    "4216172837260403122244",            // &
    "2826",                              // '
    "38262432",                          // (
    "18262412",                          // )
    "2723 0644 0446",                    // *
    "2723 0545",                         // +
    "232211",                            // ,
    "0545",                              // -
    "2222",                              // .
    "0248",                              // /
    "183847433212030718 1337",           // 0
    "172822 1232",                       // 1
    "07183847460242",                    // 2
    "07183847463525 354443321203",       // 3
    "32380444",                          // 4
    "480805354443321203",                // 5
    "38180703123243443505",              // 6
    "084812",                            // 7
    "15060718384746351504031232434435",  // 8
    "12324347381807061545",              // 9
    "2525 2222",                         // :
    "2525 232211",                       // ;
    "470543",                            // <
    "0646 0444",                         // =
    "074503",                            // >
    "07183847462524 2222",               // ?
    "32120307183847442415263634",        // @
    "022842 1434",                       // A
    "02083847463505 3544433202",         // B
    "4738180703123243",                  // C
    "02082846442202",                    // D
    "48080242 0535",                     // E
    "480802 0535",                       // F
    "47381807031232434525",              // G
    "0802 4842 0545",                    // H
    "1838 2822 1232",                    // I
    "4843321203",                        // J
    "0802 4804 1542",                    // K
    "080242",                            // L
    "0208254842",                        // M
    "02084248",                          // N
    "183847433212030718",                // O
    "02083847463505",                    // P
    "183847433212030718 2442",           // Q
    "02083847463505 2542",               // R
    "473818070615354443321203",          // S
    "0848 2822",                         // T
    "080312324348",                      // U
    "082248",                            // V
    "0812263248",                        // W
    "0842 4802",                         // X
    "082548 2522",                       // Y
    "08480242",                          // Z
    "38181232",                          // [
    "0842",                              // backslash
    "18383212",                          // ]
    "062846",                            // ^
    "0141",                              // _
    "1827",                              // `
    "16364542 441403123243",             // a
    "0802 0516364543321203",             // b
    "4536160503123243",                  // c
    "4842 4536160503123243",             // d
    "044445361605031242",                // e
    "38281712 0636",                     // f
    "46413010 4536160503123243",         // g
    "0802 0516364542",                   // h
    "162622 1232 2828",                  // i
    "2636312010 3838",                   // j
    "0802 3603 1442",                    // k
    "182822 1232",                       // l
    "0602 05162522 25364542",            // m
    "0602 0516364542",                   // n
    "163645433212030516",                // o
    "0600 0516364543321203",             // p
    "4640 4536160503123243",             // q
    "0602 04263645",                     // r
    "4616051434433202",                  // s
    "18132232 0636",                     // t
    "0603123243 4642",                   // u
    "062246",                            // v
    "0612253246",                        // w
    "0642 4602",                         // x
    "0622 462210",                       // y
    "06460242",                          // z
    "38272615242332",                    // {
    "2821",                              // |
    "18272635242312",                    // }
    "05163445",                          // ~
};

bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) != 0x80; }

std::string_view GlyphOf(char byte) {
  return kGlyphs[(byte >= ' ' && byte <= '~' ? byte : '?') - ' '];
}

float CellWidth(float height) { return std::abs(height) / kCapitalHeight * kCellAspect; }

}  // namespace

float TextWidth(std::string_view text, float height) {
  const auto characters = std::ranges::count_if(text, StartsCharacter);
  if (characters == 0) return 0;
  return static_cast<float>((characters - 1) * kAdvance + kGlyphWidth) * CellWidth(height);
}

void DrawText(const MutableImage& image, std::string_view text, Point origin, float height,
              const Pen& pen) {
  const float cell_width = CellWidth(height);
  const auto place = [&](std::string_view digits) {
    return Point{origin.x + (digits[0] - '0') * cell_width,
                 origin.y - (digits[1] - '0' - kBaseline) * height / kCapitalHeight};
  };
  for (const char byte : text) {
    if (!StartsCharacter(byte)) continue;
    for (std::string_view rest = GlyphOf(byte); rest.size() >= 4;) {
      const bool lifts = rest[2] == ' ';
      if (!lifts) DrawLine(image, place(rest), place(rest.substr(2)), pen);
      rest.remove_prefix(lifts ? 3 : 2);
    }
    origin.x += kAdvance * cell_width;
  }
}

}  // namespace lissom::vision
