"""Fills Tryton with made-up customers. It runs under the Python that has Tryton, with the settings file as its argument."""

import sys

from proteus import Model, config

CUSTOMERS = [
    ("Atelier Marceau", "14 rue des Tanneurs", "21000", "Dijon", "FR"),
    ("Bakkerij Noord", "8 Havenkade", "9711", "Groningen", "NL"),
    ("Casa Almendra", "31 Calle del Horno", "50001", "Zaragoza", "ES"),
    ("Delta Fasteners", "2 Sluisweg", "3311", "Dordrecht", "NL"),
    ("Etoile Papeterie", "5 place du Lavoir", "21000", "Dijon", "FR"),
    ("Faro Ceramics", "19 Calle Mayor", "37001", "Salamanca", "ES"),
    ("Granit Ouest", "44 quai des Douanes", "29200", "Brest", "FR"),
    ("Hortus Seeds", "6 Tuinlaan", "6701", "Wageningen", "NL"),
    ("Imprimerie Colbert", "27 avenue du Canal", "21000", "Dijon", "FR"),
    ("Jarama Tools", "3 Camino del Molino", "50001", "Zaragoza", "ES"),
]


def main() -> None:
    config.set_trytond("erp", config_file=sys.argv[1])
    countries = {}
    for code, name in {"FR": "France", "NL": "Netherlands", "ES": "Spain"}.items():
        countries[code] = Model.get("country.country")(code=code, name=name)
        countries[code].save()
    for name in ("Retail", "Trade"):
        Model.get("party.category")(name=name).save()
    for number, (name, street, postal_code, city, country) in enumerate(CUSTOMERS, 501):
        party = Model.get("party.party")(name=name, code=f"K{number}")
        address = party.addresses[0] if party.addresses else party.addresses.new()
        address.street, address.postal_code, address.city = street, postal_code, city
        address.country = countries[country]
        party.contact_mechanisms.new(type="email", value=f"orders@{name.split()[0].lower()}.example")
        party.save()
    for step in Model.get("ir.module.config_wizard.item").find([]):
        step.state = "done"  # a step that is left open would show a wizard at each login
        step.save()


if __name__ == "__main__":
    main()
