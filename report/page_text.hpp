#pragma once

// The files in page/, and Chart.js, as they were when the build was configured.
namespace heapline::page_text {

extern const char* const page;  // a format string
extern const char* const style;
extern const char* const chart_js;
extern const char* const script;

}  // namespace heapline::page_text
