import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import type { Row } from "./measure.ts";

const SUPPORT = ["measure.ts", "peers.ts", "run.ts"];
const all = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".ts") && !SUPPORT.includes(file))
  .map((file) => file.slice(0, -3));
const topics = process.argv.length > 2 ? process.argv.slice(2) : all;

console.log(`${cpus()[0].model}, ${availableParallelism()} threads, Node ${process.version}\n`);
console.log("| Work | Paddyscope | Peer | Times as fast |\n| --- | --- | --- | --- |");
for (const topic of topics) {
  if (!all.includes(topic)) throw new Error(`No benchmark "${topic}". There are: ${all.join(", ")}.`);
  const rows: Row[] = await (await import(`./${topic}.ts`)).run();
  for (const { work, ours, peer = "", ratio } of rows)
    console.log(`| ${work} | ${ours} | ${peer} | ${ratio?.toFixed(1) ?? ""} |`);
}
