# igraph objects to plain lists and back. Only vectors and lists cross between R and Python.

describe_graph <- function(graph) {
  graph <- igraph::upgrade_graph(graph)
  ends <- igraph::as_edgelist(graph, names = FALSE)
  plain <- function(columns) {
    columns <- lapply(columns, function(x) if (is.object(x)) as.character(x) else x)
    Filter(is.atomic, columns)
  }
  list(
    directed = igraph::is_directed(graph),
    size = as.integer(igraph::vcount(graph)),
    source = as.integer(ends[, 1]),
    target = as.integer(ends[, 2]),
    node_data = plain(igraph::vertex_attr(graph)),
    edge_data = plain(igraph::edge_attr(graph))
  )
}

build_graph <- function(description) {
  ends <- rbind(as.integer(description$source), as.integer(description$target))
  graph <- igraph::make_empty_graph(description$size, directed = FALSE)
  if (!is.null(description$names)) igraph::V(graph)$name <- description$names
  igraph::add_edges(graph, ends)
}

is_graph_list <- function(x) {
  is.list(x) && length(x) > 0 && all(vapply(x, igraph::is_igraph, logical(1)))
}
