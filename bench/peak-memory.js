import { isMainThread } from "node:worker_threads";

if (isMainThread) process.on("exit", () => console.error(`peak-kb ${process.resourceUsage().maxRSS}`));
