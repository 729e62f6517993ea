// Data files put together byte by byte from their formats' descriptions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fxsim {

using NamedFiles = std::map<std::string, std::string>;

std::string idx_file(const std::vector<uint32_t>& shape, const std::string& bytes);
// `shape` is a Python tuple.
std::string npy_file(const std::string& type, const std::string& shape, const std::string& bytes,
                     bool fortran_order = false);
std::string gzipped(const std::string& bytes);
// `format` is "ustar" or "zip".
std::string archived(const char* format, const NamedFiles& files);

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

}  // namespace fxsim
