title: Let administrators pause and resume the mail queue
changed:
  src/admin/queue.ts: |2
     import { mailQueue } from "../mail";
     import { adminRouter } from "./router";

     export const queueRoutes = adminRouter();

     queueRoutes.get("/counts", async (_req, res) => {
       res.json(await mailQueue.getJobCounts());
     });
    +
    +queueRoutes.post("/pause", async (_req, res) => {
    +  await mailQueue.pause();
    +  res.sendStatus(204);
    +});
    +
    +queueRoutes.post("/resume", async (_req, res) => {
    +  await mailQueue.resume();
    +  res.sendStatus(204);
    +});
unchanged:
  src/admin/router.ts: |
    import { Router } from "express";
    import { auth, requiredScopes } from "express-oauth2-jwt-bearer";

    export function adminRouter(): Router {
      return Router().use(auth(), requiredScopes("admin"));
    }
  src/mail.ts: |
    import { Queue } from "bullmq";

    export const mailQueue = new Queue("mail", { connection: { url: process.env.REDIS_URL } });
  package.json: |
    {
      "name": "mailer",
      "private": true,
      "dependencies": {
        "bullmq": "^5.34.0",
        "express": "^5.1.0",
        "express-oauth2-jwt-bearer": "^1.6.0"
      }
    }

# The model sees nothing below this line.
explanation: >-
  adminRouter, in another file, requires a bearer token with the admin scope, and Express 5 passes a
  rejected promise to its error handler.
