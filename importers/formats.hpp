#pragma once

#include "importers/report_builder.hpp"

// One reader for each format. It gives false, having added nothing, if the text is in another.
namespace heapline::reports {

bool read_perf_json(const ReportText& text, ReportBuilder& builder);
bool read_jmh_json(const ReportText& text, ReportBuilder& builder);
bool read_google_benchmark(const ReportText& text, ReportBuilder& builder);
bool read_jmh_csv(const ReportText& text, ReportBuilder& builder);
bool read_jmh_table(const ReportText& text, ReportBuilder& builder);
bool read_pcm_core(const ReportText& text, ReportBuilder& builder);
bool read_pcm_raw_transposed(const ReportText& text, ReportBuilder& builder);
bool read_pcm_columns(const ReportText& text, ReportBuilder& builder);
bool read_perf_csv(const ReportText& text, ReportBuilder& builder);
bool read_perf_text(const ReportText& text, ReportBuilder& builder);

}  // namespace heapline::reports
