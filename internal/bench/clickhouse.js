// ClickHouse's side of a first load. It prints its seconds, without Node's start. The arguments are MODE LANDING OUT CODEC.
// @ts-check
const fs = require("fs");
const os = require("os");

/** @type {{query: (sql: string) => string}} */
const { query } = require("chdb");

/** @type {string[]} */
const [mode, landing, out, codec] = process.argv.slice(-4);

/** @type {string[]} */
const settings = [
  `output_format_parquet_compression_method = '${codec}'`,
  "output_format_parquet_write_bloom_filter = 0",
  `max_threads = ${os.availableParallelism()}`,
  `max_insert_threads = ${os.availableParallelism()}`,
];
if (mode === "careful") {
  settings.push("schema_inference_mode = 'union'");
}

fs.mkdirSync(out, { recursive: true });
query("SELECT 1");

/** @type {number} */
const start = performance.now();
query(`INSERT INTO FUNCTION file('${out}/0.parquet', Parquet)
  SELECT *, _file AS _file_name FROM file('${landing}/*.csv*', CSVWithNames) SETTINGS ${settings.join(", ")}`);
console.log((performance.now() - start) / 1000);
