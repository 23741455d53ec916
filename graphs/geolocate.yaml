description: Where a photo or a painting was made, from the places of its matches among geotagged photos.
extends: exemplar-search
inputs:
  locations:
    type: "Many[Location | None]"
    keys: collection
    default: $collection
    doc: "The photos' places, such as a CSV of key, latitude and longitude. By default their EXIF."
  count: {type: int, default: 100, doc: The most matches that vote.}
  flips: {type: bool, default: false, doc: Also find mirror images.}
nodes:
  searchable: {use: exemplar.build_index, entries: $entries}
  index: {use: exemplar.place_index, index: $searchable, locations: $locations}

  # Photos without a place serve as negatives, but are not shortlisted.
  eligible: {use: exemplar.placed_hits, hits: $candidates, index: $index}
  placed: {use: exemplar.place_matches, matches: $ranked, index: $index}
  votes: {use: exemplar.place_density, matches: $placed}
  mode: {use: exemplar.density_mode, density: $votes}
  tally: {use: exemplar.summarize_vote, density: $votes, location: $mode, index: $index}
  plot: {use: exemplar.plot_density, density: $votes, location: $mode, summary: $tally}
set:
  scanned.shortlist: $eligible
outputs:
  location: $mode
  matches: {from: $placed, doc: "The matches that voted, with their places."}
  density: {from: $plot, doc: A map of the vote.}
  summary: {from: $tally, doc: "How many photos have no GPS, and how well the matches agree."}
