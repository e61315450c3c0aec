// What report/page.cpp writes into the page, and the shapes that the scripts share.

declare const Chart: any;

type Json = string | number | boolean | null | undefined | Json[] | { [name: string]: Json };
type Facts = { [name: string]: Json };
type Content = Node | string | false | undefined | Content[];

/** One metric, from both arms. `gap` is how many tolerances apart they are. It is `shown` without being asked for. */
type Figure = {
  predicted?: number; measured?: number; low?: number; high?: number; source?: string; caveat?: string;
  predicted_low?: number; predicted_high?: number; predicted_share?: number; measured_share?: number;
  effect?: string; verdict?: string; tolerance?: number; gap?: number; shown?: boolean;
};
type Arm = "predicted" | "measured";
type Figures = Record<string, Figure | undefined>;
type Curve = { size: number; misses: number; miss_ratio: number; level?: string }[];
type Part = {
  name: string; total: Figures; difference: Figures; sites: { name: string; figures: Figures }[];
  miss_classes?: Record<string, Row>; miss_ratio_curve?: Curve; code_miss_ratio_curve?: Curve;
};
type Setting = { value: string | number | boolean; text: string };
type Scenario = {
  label: string; unit: string; settings: Record<string, Setting | undefined>; baseline?: number; parts: Part[];
  apart: { name: string; figures: Figures }[];
  tags: string[]; faults: string[]; notes: string[]; sentences: string[]; facts: Facts;
};
type Shape = {
  text: string; line: number;
  parts: { name: string; offset: number; bytes: number }[]; places: { mark: number; is_split: boolean }[];
};
type Remark = { text: string; scenarios: number[] };
type Machine = Facts & { name: string; cpu_model?: string };
type Run = {
  findings: string[]; model_match?: string; costs: { title: string; sentences: string[]; scenario: number }[];
  baseline: { name: string; settings: string };
  checks: Remark[]; remarks: Remark[]; notes?: string[]; scenarios: Scenario[];
  metrics: Record<string, { words: string; is_code: boolean } | undefined>; time_parts: string[];
  objects: { shapes: Shape[]; of_scenario: (number | null)[] }; machine?: Machine; machines?: Machine[];
  provenance: Facts & {
    started: string; imported_from?: string; measured_on?: Machine;
    baseline?: { key: string; value: string }; manifest?: { path: string; text: string; set: string[] };
  };
};

type Row = Record<string, string | number | boolean | undefined>;
type FigureRow = Figure & { scenario: string; index: number; metric: string; site?: string; signed: boolean };
/** It sorts by the row's `key`. CSV holds that field as it is, and `also` these. */
type Column<R> = { key: string; title?: string; also?: string[]; cell?: (row: R, above?: R) => Content };

type Point = { x: number; y: number; low?: number; high?: number; text?: string[] };
type Dataset = { label: string; data: Point[]; [option: string]: unknown };
/** `caption` says what is drawn and what the marks mean; the scales `x` and `y` are Chart.js's; `rem` is the height. */
type Plot = { title: string; caption: string; datasets: Dataset[]; x: object; y?: object; rem?: number; bars?: true };
