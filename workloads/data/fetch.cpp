#include "workloads/data/fetch.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <exception>
#include <memory>
#include <stdexcept>

#include "model/error.h"
#include "tb/io/file.h"
#include "tb/io/sha256.h"
#include "tb/io/suggest.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

using ProgressReporter = std::function<void(const FetchProgress&)>;

constexpr long kMaxRedirects = 10;
constexpr long kPatienceSeconds = 30;  // to connect, and with no data arriving

// One attempt at one file. It is kept in memory, so that an interrupted download leaves nothing behind.
class Transfer {
 public:
  Transfer(const PublishedFile& file, uint64_t max_bytes, const ProgressReporter& report_progress)
      : file_(file),
        max_bytes_(max_bytes),
        report_progress_(report_progress),
        curl_(curl_easy_init(), curl_easy_cleanup) {
    if (!curl_) throw std::runtime_error("libcurl cannot start");
  }

  // Returns the fault, or nothing if bytes() is the file.
  std::string run(const std::string& url) {
    std::array<char, CURL_ERROR_SIZE> detail{};
    CURL* curl = curl_.get();
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fxsim");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMaxRedirects);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    const CURLcode status = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);

    if (error_) std::rethrow_exception(error_);
    if (status == CURLE_WRITE_ERROR) return fmt::format("it sent over {} bytes, more than the file has", max_bytes_);
    if (status != CURLE_OK) return detail[0] != 0 ? detail.data() : curl_easy_strerror(status);
    const std::string digest = sha256_hex(bytes_);
    if (digest == file_.sha256) return "";
    if (trim(bytes_).starts_with('<')) return "it sent a web page, not the file";
    return fmt::format("its SHA-256 is {}, not {}", digest, file_.sha256);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  // Returning less than `count` stops the transfer. No exception may pass through the C library.
  static size_t receive(char* bytes, size_t, size_t count, void* client) {
    auto& self = *static_cast<Transfer*>(client);
    if (self.bytes_.size() + count > self.max_bytes_) return 0;
    try {
      self.bytes_.append(bytes, count);
      curl_off_t total = 0;
      curl_easy_getinfo(self.curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
      self.report_progress_({self.file_.name, self.bytes_.size(), total > 0 ? static_cast<uint64_t>(total) : 0});
      return count;
    } catch (...) {
      self.error_ = std::current_exception();
      return 0;
    }
  }

  const PublishedFile& file_;
  uint64_t max_bytes_;
  const ProgressReporter& report_progress_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  std::string bytes_;
  std::exception_ptr error_;
};

void check_mirror(const std::string& mirror) {
  const std::string url = lower_case(mirror);
  if (url.starts_with("http://") || url.starts_with("https://") || url.starts_with("file://")) return;
  throw InputError(
      fmt::format("mirror {} is not an address: start it with https://, http:// or file://", in_quotes(mirror)));
}

// People also paste the address of the file itself.
std::string file_url(const std::string& mirror, const std::string& file) {
  if (mirror.ends_with("/" + file)) return mirror;
  return mirror + (mirror.ends_with('/') ? "" : "/") + file;
}

bool already_fetched(const std::filesystem::path& path, const PublishedFile& file, uint64_t max_bytes) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(path, error);
  return !error && bytes <= max_bytes && sha256_hex(read_file(path, max_bytes)) == file.sha256;
}

void fetch_file(const DataSource& source, const PublishedFile& file, const std::filesystem::path& path,
                const ProgressReporter& report_progress) {
  std::vector<std::string> faults;
  for (const std::string& mirror : source.mirrors) {
    Transfer transfer(file, source.max_file_bytes, report_progress);
    const std::string fault = transfer.run(file_url(mirror, file.name));
    if (fault.empty()) return write_file_atomically(path, transfer.bytes());
    faults.push_back(fmt::format("{} ({})", mirror, fault));
  }
  throw std::runtime_error(
      printable(fmt::format("cannot download {} from {}: check the connection, or name another source with --mirror",
                            file.name, list_of_choices(faults))));
}

}  // namespace

// The addresses and checksums are those that torchvision, TensorFlow Datasets and Keras use.
const std::vector<DataSource>& data_sources() {
  static const std::vector<DataSource> sources = {
      {"mnist",
       {"https://ossci-datasets.s3.amazonaws.com/mnist/", "https://storage.googleapis.com/cvdf-datasets/mnist/"},
       {
           {"train-images-idx3-ubyte.gz", "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
           {"train-labels-idx1-ubyte.gz", "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
           {"t10k-images-idx3-ubyte.gz", "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
           {"t10k-labels-idx1-ubyte.gz", "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"},
       },
       16 << 20,
       {1, 28, 28}},
      {"fashion-mnist",
       {"https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"},
       {
           {"train-images-idx3-ubyte.gz", "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
           {"train-labels-idx1-ubyte.gz", "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
           {"t10k-images-idx3-ubyte.gz", "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
           {"t10k-labels-idx1-ubyte.gz", "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"},
       },
       32 << 20,
       {1, 28, 28}},
      {"cifar10",
       {"https://www.cs.toronto.edu/~kriz/", "http://mirror.tensorflow.org/www.cs.toronto.edu/~kriz/"},
       {
           {"cifar-10-binary.tar.gz", "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
       },
       192 << 20,
       {3, 32, 32}},
  };
  return sources;
}

const DataSource& data_source(std::string_view name) {
  std::vector<std::string> names;
  for (const DataSource& source : data_sources()) {
    if (source.name == name) return source;
    names.push_back(source.name);
  }
  throw InputError(
      fmt::format("unknown data set {}{}: use {}", in_quotes(name), did_you_mean(name, names), list_of_choices(names)));
}

int fetch_dataset(const DataSource& source, const std::filesystem::path& folder,
                  const std::function<void(const FetchProgress&)>& report_progress) {
  for (const std::string& mirror : source.mirrors) check_mirror(mirror);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError(
        fmt::format("cannot create {}: {}: choose another folder", printable(folder.string()), error.message()));

  int downloaded = 0;
  for (const PublishedFile& file : source.files) {
    if (already_fetched(folder / file.name, file, source.max_file_bytes)) continue;
    fetch_file(source, file, folder / file.name, report_progress);
    ++downloaded;
  }
  return downloaded;
}

}  // namespace fxsim
