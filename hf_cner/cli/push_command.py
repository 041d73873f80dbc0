"""`hf-cner push`."""

from typing import Annotated

from typer import Argument, Option


def push(
    repo_id: Annotated[str, Argument(metavar="REPO_ID", help="The repository on the Hub, as owner/name.")],
    model: Annotated[str, Option(metavar="DIR", help="The model folder, or 'starter'.")],
    public: Annotated[bool, Option("--public", help="Let everyone see it. By default it is private.")] = False,
) -> None:
    """Upload a model, with its card and code, to the Hugging Face Hub.

    Log in first, with 'hf auth login'.

    \b
    hf-cner push --model runs/quick our-hospital/cner
    """
    from hf_cner import hub

    print(hub.push(model, repo_id, public=public))
