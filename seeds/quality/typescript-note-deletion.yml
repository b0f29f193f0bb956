title: Let people delete their notes
changed:
  src/notes/routes.ts: |2
     import { Router } from "express";
     import { db } from "../db";
     import { requireLogin } from "../session";

     export const notes = Router();
     notes.use(requireLogin);

     notes.get("/:id", async (req, res) => {
       const note = await db.note.findFirst({
         where: { id: req.params.id, ownerId: res.locals.userId },
       });
       if (!note) {
         res.sendStatus(404);
         return;
       }
       res.json(note);
     });
    +
    +notes.delete("/:id", async (req, res) => {
    +  const { count } = await db.note.deleteMany({
    +    where: { id: req.params.id },
    +  });
    +  res.sendStatus(count === 0 ? 404 : 204);
    +});
unchanged:
  src/db.ts: |
    import { PrismaClient } from "@prisma/client";

    export const db = new PrismaClient();
  src/session.ts: |
    import type { RequestHandler } from "express";

    export const requireLogin: RequestHandler = (req, res, next) => {
      if (!req.session.userId) {
        res.sendStatus(401);
        return;
      }
      res.locals.userId = req.session.userId;
      next();
    };

# The model sees nothing below this line.
explanation: >-
  The deletion is not limited to the owner, so anyone who is logged in can delete anyone's note.
fault:
  file: src/notes/routes.ts
  lines:
    - 'notes.delete("/:id"'
    - 'db.note.deleteMany({'
    - 'where: { id: req.params.id },'
