"""The Jaccard method as Cypher. One text serves both databases."""

_NEAREST = """\
// Everyone who shares a product with the customer, and how many they share.
MATCH (me:User {user_id: $customer})-[:BOUGHT]->(:Product)<-[:BOUGHT]-(other:User)
WHERE other.id_rank <> me.id_rank
WITH me, other, count(*) AS shared
WITH me, other, shared, me.history_size + other.history_size - shared AS either
// The k with the highest Jaccard index. Ties go to the lower id.
WITH me, other, shared, either, 1.0 * shared / either AS jaccard
ORDER BY jaccard DESC, other.id_rank LIMIT $k
"""

NEIGHBOURS = f"""{_NEAREST}\
RETURN other.user_id AS neighbour, jaccard, shared, either, other.id_rank AS id_rank
ORDER BY jaccard DESC, id_rank"""

# Ladybug forgets the sort above if the next aggregate has no grouping key, so `me` must stay.
VOTES = f"""{_NEAREST}\
WITH me, collect(other) AS nearest
UNWIND nearest AS neighbour
// Each votes for what they bought and the customer never did. Ties go to the better seller.
MATCH (neighbour)-[:BOUGHT]->(p:Product)
WHERE NOT EXISTS {{ MATCH (me)-[:BOUGHT]->(p) }}
RETURN p.product_id AS product, p.product_name AS name, count(*) AS votes,
       size(nearest) AS neighbours, p.sales_rank AS sales_rank
ORDER BY votes DESC, sales_rank LIMIT $n"""

RULES = """\
MATCH (me:User {user_id: $customer})-[:BOUGHT]->(mine:Product)
MATCH (mine)<-[:CONTAINS]-(o:`Order`)
OPTIONAL MATCH (buyer:User)-[:ORDERED]->(o)
WITH me, mine, o, buyer.id_rank AS buyer
MATCH (o)-[:CONTAINS]->(p:Product)
WITH me, mine, p, buyer, count(*) AS theirs
WITH me, mine, p, sum(theirs) AS together,
     max(CASE WHEN buyer IS NULL THEN 1 ELSE theirs END) AS most
// One customer's habit makes no rule.
WHERE together >= $least AND (most = 1 OR 2 * most < together)
  AND NOT EXISTS { MATCH (me)-[:BOUGHT]->(p) }
RETURN p.product_id AS product, p.product_name AS name, mine.product_name AS because,
       together, mine.basket_count AS orders, 1.0 * together / mine.basket_count AS confidence,
       p.sales_rank AS sales_rank, mine.sales_rank AS my_rank, mine.product_id AS my_id
ORDER BY confidence DESC, sales_rank, my_rank LIMIT $n"""

NAMESAKES = "MATCH (p:Product) WHERE p.product_name = $name RETURN count(*) AS products"

TOP_SELLERS = """\
MATCH (p:Product) WHERE p.sales_rank <= $n
RETURN p.product_id AS product, p.product_name AS name, p.basket_count AS orders,
       p.sales_rank AS sales_rank
ORDER BY sales_rank"""

HISTORY = "MATCH (:User {user_id: $customer})-[:BOUGHT]->(p:Product) RETURN p.product_id AS product"
ORDER_COUNT = "MATCH (o:`Order`) WHERE o.basket_size > 0 RETURN count(*) AS orders"
CUSTOMER = "MATCH (u:User {user_id: $customer}) WHERE u.id_rank > 0 RETURN u.user_id AS id"
CUSTOMERS = "MATCH (u:User) WHERE u.id_rank > 0 RETURN u.user_id AS id ORDER BY u.id_rank"
ANY_CUSTOMER = "MATCH (u:User) WHERE u.id_rank > 0 RETURN u.user_id AS id LIMIT 1"
ANY_PRODUCT = "MATCH (p:Product) WHERE p.sales_rank > 0 RETURN p.product_id AS id LIMIT 1"
