apiVersion: v2
name: kleefleet
description: A worker fleet for the KleeMesa help desk that says resolved only with proof
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
