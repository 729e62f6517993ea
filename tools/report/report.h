// Results (inputs.h) become designs (design.h), then sections (sections.h) of one document (document.h).
#pragma once

#include <string>
#include <vector>

namespace fxsim {

enum class ReportFormat { kHtml, kMarkdown };

// The report on run folders, sweep folders and result files. Throws InputError for any other path.
std::string make_report(const std::vector<std::string>& paths, ReportFormat format);

}  // namespace fxsim
