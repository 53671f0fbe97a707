"""What the synthetic grocer stocks, and why its invented customers come in."""

# Department, then aisle, then products from the most to the least popular.
SHELVES = {
    "produce": {
        "fruit": (
            "Bananas, Apples, Strawberries, Avocados, Lemons, Limes, Blueberries, Grapes, Oranges"
        ),
        "vegetables": (
            "Onions, Tomatoes, Carrots, Potatoes, Garlic, Spinach, Cucumber, Red Peppers, "
            "Broccoli, Mushrooms, Lettuce"
        ),
        "herbs": "Coriander, Basil, Ginger, Mint, Chillies",
    },
    "dairy and eggs": {
        "milk": "Whole Milk, Skimmed Milk, Oat Milk, Double Cream",
        "cheese": "Cheddar, Parmesan, Mozzarella, Feta, Brie, Cream Cheese",
        "yoghurt": "Greek Yoghurt, Strawberry Yoghurt, Peach Yoghurt, Vanilla Yoghurt",
        "eggs and butter": "Eggs, Butter",
    },
    "bakery": {"bread": "White Loaf, Sourdough, Bagels, Tortillas, Burger Buns, Naan, Croissants"},
    "meat and fish": {
        "meat": "Chicken Breast, Minced Beef, Bacon, Sausages, Beef Burgers",
        "fish": "Salmon Fillets, Smoked Salmon, Prawns",
        "meat-free": "Tofu, Hummus, Falafel",
    },
    "pantry": {
        "pasta and rice": "Spaghetti, Basmati Rice, Penne, Noodles",
        "tins": "Chopped Tomatoes, Baked Beans, Chickpeas, Coconut Milk, Black Beans",
        "sauces": "Olive Oil, Ketchup, Soy Sauce, Pesto, Curry Paste, Salsa, Olives",
        "baking": "Flour, Sugar, Baking Powder, Chocolate Chips",
        "breakfast": "Porridge Oats, Cornflakes, Granola, Honey, Peanut Butter, Jam",
    },
    "snacks": {
        "snacks": "Crisps, Dark Chocolate, Biscuits, Tortilla Chips, Crackers, Almonds, Popcorn"
    },
    "drinks": {
        "hot drinks": "Ground Coffee, Tea Bags, Coffee Filters",
        "soft drinks": "Orange Juice, Sparkling Water, Cola, Tonic Water",
        "beer, wine and spirits": "Red Wine, Lager, White Wine, Gin",
    },
    "household": {
        "cleaning": "Toilet Roll, Washing-up Liquid, Bin Bags, Laundry Pods, Sponges",
        "baby": "Nappies, Baby Wipes, Baby Food",
        "pets": "Cat Food, Cat Litter, Dog Food, Dog Treats",
    },
}

# What goes into the basket for each errand.
ERRANDS = {
    "bolognese": "Spaghetti, Minced Beef, Chopped Tomatoes, Onions, Garlic, Parmesan, Red Wine",
    "pesto pasta": "Penne, Pesto, Parmesan, Basil",
    "curry": "Curry Paste, Coconut Milk, Basmati Rice, Chicken Breast, Naan, Coriander",
    "tacos": "Tortillas, Salsa, Avocados, Limes, Black Beans, Tortilla Chips, Coriander",
    "stir-fry": "Noodles, Soy Sauce, Ginger, Tofu, Broccoli, Red Peppers",
    "fry-up": "Bacon, Eggs, Sausages, Baked Beans, Mushrooms, White Loaf",
    "burgers": "Beef Burgers, Burger Buns, Ketchup, Lettuce, Cheddar, Lager",
    "salad": "Feta, Cucumber, Tomatoes, Olives, Olive Oil",
    "mezze": "Falafel, Hummus, Chickpeas, Mint, Lemons",
    "brunch": "Bagels, Smoked Salmon, Cream Cheese, Orange Juice",
    "baking": "Flour, Sugar, Butter, Eggs, Baking Powder, Chocolate Chips",
    "breakfast": "Granola, Greek Yoghurt, Blueberries, Honey",
    "lunchboxes": "Strawberry Yoghurt, Peach Yoghurt, Apples, Crisps",
    "drinks": "Gin, Tonic Water, Limes",
    "cheese board": "Brie, Crackers, Grapes, Red Wine",
    "film night": "Popcorn, Cola, Crisps",
    "coffee": "Ground Coffee, Coffee Filters",
    "cleaning": "Washing-up Liquid, Sponges, Bin Bags",
    "baby": "Nappies, Baby Wipes, Baby Food",
    "cat": "Cat Food, Cat Litter",
    "dog": "Dog Food, Dog Treats",
}

# Each kind of household: the staples that it runs out of, and its errands.
HOUSEHOLDS = (
    (
        "Whole Milk, Bananas, White Loaf, Toilet Roll",
        "baby, lunchboxes, bolognese, baking, cleaning",
    ),
    ("Whole Milk, Cornflakes, Apples, Cheddar", "lunchboxes, burgers, fry-up, film night, dog"),
    ("Oat Milk, Bananas, Spinach, Almonds", "stir-fry, mezze, tacos, salad, coffee, cat"),
    (
        "Sourdough, Eggs, Sparkling Water, Lemons",
        "cheese board, drinks, brunch, curry, salad, coffee",
    ),
    ("Skimmed Milk, Tea Bags, Biscuits, Potatoes", "baking, fry-up, cleaning, cat, breakfast"),
    ("Cola, Crisps, Skimmed Milk, Bananas", "pesto pasta, film night, burgers, tacos, curry"),
)
