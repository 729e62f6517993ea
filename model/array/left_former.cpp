// A's panel is a gather from the part of the canvas (operand.h) that the pass covers, laid out [line][x][channel].
// Word (pixel, column) of the patch matrix is then at the pixel's offset plus the column's.
#include <algorithm>
#include <atomic>

#include "model/arith/simd/pack.h"
#include "model/array/panel_former.h"

namespace fxsim {
namespace {

struct Canvas {
  const Patches& patches;
  PatchExtent extent;
  int64_t pixel_words = extent.channels.size();
  int64_t line_words = patches.canvas_width() * pixel_words;

  int64_t words() const { return extent.canvas_lines.size() * line_words; }
  // From one output pixel's window to the next one's.
  int64_t window_step() const { return patches.window.x.stride * pixel_words; }

  void list_pixels(Range pixels, std::vector<int32_t>& offsets) const {
    offsets.resize(pixels.size());
    const int64_t step = window_step();
    int32_t* next = offsets.data();
    for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
      const int64_t out_line = pixel / patches.out_width;
      const int64_t line = out_line / patches.out_height * patches.canvas_height() +
                           out_line % patches.out_height * patches.window.y.stride - extent.canvas_lines.begin;
      // A plain matrix is as good as one long line.
      const int64_t end = patches.is_plain() ? pixels.end : std::min(pixels.end, (out_line + 1) * patches.out_width);
      int64_t offset = line * line_words + pixel % patches.out_width * step;
      for (; pixel < end; ++pixel, offset += step) *next++ = static_cast<int32_t>(offset);
    }
  }

  void list_columns(Range columns, std::vector<int32_t>& offsets) const {
    offsets.resize(columns.size());
    const int64_t channels = patches.source.channels;
    int32_t* next = offsets.data();
    for (int64_t column = columns.begin; column < columns.end;) {
      const int64_t tap = column / channels;
      const int64_t end = std::min(columns.end, (tap + 1) * channels);
      int64_t offset = tap / patches.window.x.kernel * line_words + tap % patches.window.x.kernel * pixel_words +
                       column % channels - extent.channels.begin;
      for (; column < end; ++column) *next++ = static_cast<int32_t>(offset++);
    }
  }

  // Fills some of the canvas's lines, counted from its first.
  void paint(const Footprint& footprint, const int16_t* words, Range lines, int16_t* canvas) const {
    if (patches.is_plain()) return copy_pixels(footprint, words, lines, canvas + lines.begin * line_words, 1);
    std::fill(canvas + lines.begin * line_words, canvas + lines.end * line_words, 0);
    const int64_t padding_x = patches.window.x.padding;
    const Range xs = Range{ceil_div(std::max<int64_t>(-padding_x, 0), patches.dilation_x),
                           ceil_div(std::max<int64_t>(patches.canvas_width() - padding_x, 0), patches.dilation_x)}
                         .intersect({0, patches.source.width});
    if (xs.empty()) return;
    const int64_t height = patches.canvas_height();
    int64_t sample = (extent.canvas_lines.begin + lines.begin) / height;
    int64_t canvas_y = (extent.canvas_lines.begin + lines.begin) % height;
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      const int dilated_y = static_cast<int>(canvas_y - patches.window.y.padding);
      const int y = dilated_y / patches.dilation_y;
      if (dilated_y >= 0 && y * patches.dilation_y == dilated_y && y < patches.source.height) {
        const int64_t first = (sample * patches.source.height + y - extent.source_lines.begin) * patches.source.width;
        int16_t* to = canvas + line * line_words + (xs.begin * patches.dilation_x + padding_x) * pixel_words;
        copy_pixels(footprint, words, {first + xs.begin, first + xs.end}, to, patches.dilation_x);
      }
      if (++canvas_y == height) {
        canvas_y = 0;
        ++sample;
      }
    }
  }

  // `pixels` count from the footprint's first.
  void copy_pixels(const Footprint& footprint, const int16_t* words, Range pixels, int16_t* to, int64_t spacing) const {
    for (const Block& block : footprint.blocks) {
      const int64_t width = block.cols.size();
      copy_rows({words + block.offset_words + pixels.begin * width, width},
                {to + block.cols.begin - extent.channels.begin, spacing * pixel_words}, width, pixels.size());
    }
  }
};

void raise_to(std::atomic<int32_t>& peak, int32_t value) {
  int32_t seen = peak;
  while (seen < value && !peak.compare_exchange_weak(seen, value)) continue;
}

}  // namespace

void LeftFormer::form(const LeftOperand& a, Range rows, Range depth, const uint8_t* words) {
  const Canvas canvas{a.patches, a.transposed ? extent_of(a.patches, depth, rows) : extent_of(a.patches, rows, depth)};
  const Footprint footprint = footprint_of(a, rows, depth);
  image_.load(words, a.tensor.format.bytes(), footprint.words, workers_);

  // Neighbours in depth make a pair if they are this far apart. Channels already lie side by side; pixels are put so
  // in a second canvas, of 32-bit entries.
  const int64_t distance = a.transposed ? canvas.window_step() : 1;
  canvas.list_pixels(a.transposed ? depth : rows, a.transposed ? depth_offsets_ : panel_.row_offsets);
  canvas.list_columns(a.transposed ? rows : depth, a.transposed ? panel_.row_offsets : depth_offsets_);
  list_pairs(depth_offsets_, static_cast<int32_t>(distance));
  if (a.transposed) {
    for (int32_t& offset : panel_.row_offsets) offset *= 2;
    for (int32_t& offset : panel_.pair_offsets) offset *= 2;
  }

  panel_.limbs.clear();
  for (const LeftPanel::Limb& limb : image_.limbs()) {
    int16_t* painted = canvas_[panel_.limbs.size()].reserve(canvas.words() + distance);
    std::atomic<int32_t> peak = 0;
    workers_.split(canvas.extent.canvas_lines.size(), kCopyGrainBytes / (2 * canvas.line_words), [&](Range lines) {
      canvas.paint(footprint, limb.words, lines, painted);
      raise_to(peak, peak_magnitude(painted + lines.begin * canvas.line_words, 2, lines.size() * canvas.line_words));
    });
    const int16_t* gathered = painted;
    if (a.transposed) {
      int32_t* paired = paired_canvas_[panel_.limbs.size()].reserve(canvas.words());
      workers_.split(canvas.words(), kCopyGrainBytes / 2, [&](Range some) {
        interleave(painted + some.begin, painted + some.begin + distance, some.size(), paired + some.begin);
      });
      gathered = reinterpret_cast<const int16_t*>(paired);
    }
    panel_.limbs.push_back({gathered, limb.shift, peak});
  }
}

void LeftFormer::list_pairs(const std::vector<int32_t>& offsets, int32_t distance) {
  const auto depth = static_cast<int32_t>(offsets.size());
  panel_.pair_offsets.resize(depth);
  panel_.pair_starts.resize(depth + 1);
  int32_t pairs = 0;
  for (int32_t k = 0; k < depth; ++k, ++pairs) {
    panel_.pair_offsets[pairs] = offsets[k];
    panel_.pair_starts[pairs] = k;
    if (k + 1 < depth && offsets[k + 1] == offsets[k] + distance) ++k;
  }
  panel_.pair_starts[pairs] = depth;
  panel_.pair_offsets.resize(pairs);
  panel_.pair_starts.resize(pairs + 1);
}

}  // namespace fxsim
