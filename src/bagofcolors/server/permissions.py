"""What a caller whom the guard has let in may change. Routes take these checks as dependencies."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import HTTPException, Request

from bagofcolors.server.guard import NO_TOKEN
from bagofcolors.server.sessions import Sessions


@dataclass(frozen=True)
class Permissions:
    writable: bool
    sessions: Sessions | None  # None without a token
    set_aside: Path | None

    @property
    def allows_review(self) -> bool:
        """Choices decide which files `boc clean` moves, and any user of a machine can reach its loopback."""
        return self.writable and bool(self.sessions)

    async def require_writing(self, request: Request) -> None:
        if not self.writable:
            raise HTTPException(403, "The server is read-only; start it with --writable.")
        if self.sessions and not self.sessions.may_write(request):  # the page's cookie only reads
            raise HTTPException(401, NO_TOKEN)

    async def require_review(self, request: Request) -> None:
        await self.require_writing(request)
        if not self.allows_review:
            raise HTTPException(403, "The review needs a server with a token; set BOC_TOKEN or --token.")

    async def folder_for_moves(self, request: Request) -> Path:
        await self.require_review(request)
        if self.set_aside is None:
            raise HTTPException(403, "The server moves no files; start it with --set-aside FOLDER.")
        return self.set_aside
