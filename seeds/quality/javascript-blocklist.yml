title: Keep the blocked senders in Redis
changed:
  src/blocklist.js: |2
    -const blocked = new Set();
    +import { redis } from "./redis.js";

     export async function block(address) {
    -  blocked.add(address.toLowerCase());
    +  await redis.sAdd("blocked", address.toLowerCase());
     }

    -export function isBlocked(address) {
    -  return blocked.has(address.toLowerCase());
    +export async function isBlocked(address) {
    +  return Boolean(await redis.sIsMember("blocked", address.toLowerCase()));
     }
unchanged:
  src/inbox.js: |
    import { isBlocked } from "./blocklist.js";

    export async function receive(message, mailbox) {
      if (isBlocked(message.from)) {
        return "dropped";
      }
      await mailbox.store(message);
      return "stored";
    }
  src/redis.js: |
    import { createClient } from "redis";

    export const redis = await createClient({ url: process.env.REDIS_URL }).connect();

# The model sees nothing below this line.
explanation: >-
  isBlocked now returns a promise. Its caller, in another file, does not await it, so every message
  is dropped.
fault:
  file: src/blocklist.js
  lines:
    - 'export async function isBlocked(address) {'
    - 'redis.sIsMember('
