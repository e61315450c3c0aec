fs = import('fs')

chart_js = '/usr/share/javascript/chart.js/chart.min.js'
if not fs.is_file(chart_js)
  error(chart_js + ' is missing: install libjs-chart.js, or put Chart.js 3 there')
endif

page_scripts = ['"use strict";']
foreach name : [
  'dom', 'view', 'run', 'table', 'figures', 'chart', 'sweep', 'bars', 'causes', 'objects', 'facts', 'findings', 'main',
]
  page_scripts += fs.read('page' / name + '.js')
endforeach

configure_file(
  input: 'page_text.hpp.in',
  output: 'page_text.hpp',
  configuration: {
    'PAGE': fs.read('page/page.html'),
    'STYLE': fs.read('page/page.css'),
    'CHART_JS': fs.read(chart_js),
    'SCRIPT': '\n'.join(page_scripts),
  },
)

report_deps = [analysis]
report_files = run_command(sources_here, check: true).stdout().split()
report = declare_dependency(
  link_with: static_library('report', report_files, dependencies: report_deps, override_options: lightly_optimised),
  dependencies: report_deps,
)
