"""A web service that answers an uploaded photo with object proposals.

pip install fastapi uvicorn python-multipart
uvicorn server:app --app-dir examples
curl -F photo=@cat.jpg "localhost:8000/proposals?top=5"
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, UploadFile

import sightgraph

MAX_UPLOAD = 50 << 20


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, sightgraph.Graph]]:
    with sightgraph.Engine() as engine:
        yield {"graph": engine.load("selective-search")}


app = FastAPI(lifespan=lifespan)


# Not `async`: FastAPI then calls it on a thread of its own, and the engine shares its cores among those.
@app.post("/proposals")
def proposals(
    request: Request, photo: UploadFile, top: Annotated[int, Query(ge=1)] = 100
) -> list[dict[str, float | list[float]]]:
    data = photo.file.read(MAX_UPLOAD + 1)
    if len(data) > MAX_UPLOAD:
        raise HTTPException(413, f"the photo is over the limit of {MAX_UPLOAD >> 20} MB")
    try:
        boxes = request.state.graph.run(image=data, only="proposals")["proposals"][:top]
    except sightgraph.InputError as error:
        raise HTTPException(422, error.faults[0].message) from error
    return [
        {"box": box, "score": score} for box, score in zip(boxes.corners.tolist(), boxes.scores.tolist(), strict=True)
    ]
