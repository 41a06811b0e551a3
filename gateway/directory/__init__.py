"""The connector to Active Directory and OpenLDAP. `connector.Directory` is the way in."""
