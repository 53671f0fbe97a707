"""Recommendations on a cluster: fetch the neighbours' histories, and the rules that are needed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import from_rules, rules_needed
from alsobought.neighbours.offers import Offers
from alsobought.neighbours.recommendations import Request, voters
from alsobought.orders import Rows, ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import NO_CODES, codes
from alsobought.spark.fallback import Rules, Wanted, joined, rules_for
from alsobought.spark.keys import by_home, keys_of
from alsobought.spark.mail import Letters, Mail
from alsobought.spark.neighbours import Best, Block, Pairing, search, settle
from alsobought.spark.shop import Shop


@dataclass(frozen=True)
class _Ask:
    """One block's wish for the histories of another's customers."""

    block: int
    places: Codes
    customers: pl.Series


@dataclass(frozen=True)
class _Answer:
    places: Codes
    histories: Rows


@dataclass(frozen=True)
class _Near:
    """A block and its neighbours, who count in the `places` of the answers."""

    block: Block
    neighbours: Rows


@dataclass(frozen=True)
class _Ballot:
    """All that some lists need but rules: their customers, those who vote, and both's histories."""

    histories: Rows
    labels: pl.Series
    queries: Codes
    voters: Rows


def recommendations_for(
    shop: Shop, request: Request, lists: tuple[pl.Series, Codes] | None, k: int, min_neighbours: int
) -> DataFrame:
    """Return the lists that `lists_for` describes, or everyone's."""
    ballots: Mail[_Ballot]
    if lists and (lists[1] < 0).all():
        nobody = Rows.singles(NO_CODES)
        ballot = _Ballot(nobody, *lists, voters(nobody, lists[1], min_neighbours))
        ballots = Mail.from_driver(shop.session, ballot)
    else:
        ballots = _ballots(shop, lists, k, request.n, min_neighbours)
    width, receivers = len(request.ranks), 1 if lists else ballots.addresses

    def wishes(ballot: _Ballot) -> Letters[Wanted]:
        """Make the lists with no rules, to learn which rules they would have asked for."""
        wanted = np.zeros(width, np.int32)

        def note(seeds: Rows, barred: Rows, lacking: Codes) -> Offers:
            depths = rules_needed(barred, lacking, width)
            np.maximum.at(wanted, seeds.items, depths.repeat(seeds.sizes))
            return Offers.none(len(seeds))

        request.offers(ballot.histories, ballot.queries, ballot.voters, note)
        if wanted.any():
            yield 0, Wanted(wanted)

    def table(ballot: _Ballot, rules: list[Rules]) -> pl.DataFrame:
        def by_rules(seeds: Rows, barred: Rows, lacking: Codes) -> Offers:
            found = joined(rules, request)
            return from_rules(found, request.sales, seeds, barred, request.ranks, lacking)

        known = (ballot.histories, ballot.labels, ballot.queries, ballot.voters)
        return request.table(*known, by_rules)

    def rows(_: int, letters: Iterator[_Ballot | Rules]) -> Iterator[pl.DataFrame]:
        held = list(letters)
        rules = [each for each in held if isinstance(each, Rules)]
        return (table(each, rules) for each in held if isinstance(each, _Ballot))

    labels = (lists[0] if lists else shop.outline.customers).clear()
    like = table(_Ballot(Rows.singles(NO_CODES), labels, NO_CODES, Rows.singles(NO_CODES)), [])
    rules = rules_for(shop, request, ballots.each(wishes), receivers)
    offers = ballots.beside(rules).tables(rows, like)
    return offers if lists else offers.orderBy("customer", "rank")


def _ballots(
    shop: Shop, lists: tuple[pl.Series, Codes] | None, k: int, n: int, min_neighbours: int
) -> Mail[_Ballot]:
    asked = None if lists is None else pick(shop.outline.customers, lists[1][lists[1] >= 0])
    width = shop.codebook.width
    # Ten neighbours' histories for each customer take about as much room as the search does.
    copies = -(-min(k, shop.survey.customer_count) // 10)
    pairing = Pairing.of(shop, None if asked is None else keys_of(asked), max(k, n), copies)

    def ask(number: int, letters: Iterator[Block | Best]) -> Letters[Block | _Near | _Ask]:
        block, best = settle(letters, k)
        yield number, _Near(block, best.found.rows) if best else block
        if best:
            for home, places in by_home(best.homes, pairing.blocks):
                yield home, _Ask(number, places, pick(best.others, places))

    def answer(number: int, letters: Iterator[Block | _Near | _Ask]) -> Letters[_Near | _Answer]:
        held = list(letters)
        [own] = [each for each in held if not isinstance(each, _Ask)]
        block = own.block if isinstance(own, _Near) else own
        if isinstance(own, _Near):
            yield number, own
        for each in held:
            if isinstance(each, _Ask):
                rows = block.customers.search_sorted(each.customers).to_numpy()
                yield each.block, _Answer(each.places, block.histories.take(rows, width))

    def assemble(number: int, letters: Iterator[_Near | _Answer]) -> Letters[_Ballot]:
        held = list(letters)
        [near] = [each for each in held if isinstance(each, _Near)]
        answers, block = [each for each in held if isinstance(each, _Answer)], near.block
        histories = Rows.stacked([block.histories, *(each.histories for each in answers)])
        places = np.concatenate([NO_CODES, *(each.places for each in answers)])
        row_of = codes(len(block.customers) + np.argsort(places))
        labels, queries = block.customers, codes(np.arange(len(block.customers)))
        if lists and asked is not None:
            labels, queries = lists[0], lists[1].copy()
            queries[queries >= 0] = ids.find(block.customers, list(asked))
        found = near.neighbours.take(queries[queries >= 0], len(histories), row_of)
        yield number, _Ballot(histories, labels, queries, voters(found, queries, min_neighbours))

    queried = 1 if lists else pairing.blocks
    asks = search(shop, pairing, k).then(ask, pairing.blocks)
    return asks.then(answer, queried).then(assemble, queried)
