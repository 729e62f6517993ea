#pragma once

#include <functional>
#include <memory>
#include <string>

#include "workloads/data/byte_stream.h"

namespace fxsim {

// Whether the stream holds a tar or zip archive; .npz files are zip archives.
bool is_archive(ByteStream& stream);

// Takes a file's path inside the archive, and its content, which lasts until the visitor returns.
using MemberVisitor = std::function<void(const std::string& path, std::unique_ptr<ByteStream> content)>;

// Visits the regular files in their order. Nothing is written to disk. Throws InputError.
void for_each_member(ByteStream& archive, const MemberVisitor& visit);

}  // namespace fxsim
